# Prometheus rules for workers scraped as the job "firstseen".
groups:
  - name: firstseen
    rules:
      - alert: FirstseenDown
        expr: up{job="firstseen"} == 0 or absent(up{job="firstseen"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker does not answer. Its last log line names the cause.

      - alert: FirstseenWaiting
        expr: firstseen_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No records flow. /readyz names what the worker is waiting for.

      - alert: FirstseenInputLost
        # Loss is mostly found at start-up, before a first scrape that increase() could rise from.
        expr: >
          increase(firstseen_lost_to_retention_total[1h]) > 0
          or (firstseen_lost_to_retention_total > 0
              unless firstseen_lost_to_retention_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Retention deleted input before it was read. The log has the offsets.

      - alert: FirstseenLagGrowing
        expr: >
          sum by (job, topic) (firstseen_lag_records) > 10000
          and sum by (job, topic) (firstseen_lag_records)
            > sum by (job, topic) (firstseen_lag_records offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The workers are falling behind the topic.

      - alert: FirstseenManyUnjudged
        expr: >
          sum by (job) (rate(firstseen_unjudged_total{reason!="tombstone"}[10m]))
          > 0.1 * sum by (job) (rate(firstseen_novel_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Many records pass unjudged. A field or the format may have changed.

      - alert: FirstseenDropsNearlyAll
        expr: >
          sum by (job) (rate(firstseen_dropped_total[10m]))
          > 20 * sum by (job) (rate(firstseen_novel_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 95% of documents are dropped. Read some with `firstseen explain`.

      - alert: FirstseenDeadLetters
        expr: increase(firstseen_dead_lettered_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Records went to the dead-letter topic. Their headers give the reason.
