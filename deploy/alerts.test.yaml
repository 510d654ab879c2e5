# For `promtool test rules`: each alert fires on its fault, and none on a healthy worker.
rule_files: [alerts.yaml]
tests:
  - name: healthy
    interval: 1m
    input_series:
      - {series: 'up{job="firstseen"}', values: 1+0x90}
      - {series: 'firstseen_ready{job="firstseen"}', values: 1+0x90}
      - {series: 'firstseen_novel_total{job="firstseen"}', values: 0+100x90}
      - {series: 'firstseen_dropped_total{job="firstseen",rule="near"}', values: 0+30x90}
      - {series: 'firstseen_unjudged_total{job="firstseen",reason="tombstone"}', values: 0+50x90}
      - {series: 'firstseen_lag_records{job="firstseen",topic="news"}', values: 90000-500x90}
      - {series: 'firstseen_lost_to_retention_total{job="firstseen"}', values: 0+0x90}
      - {series: 'firstseen_dead_lettered_total{job="firstseen"}', values: 0+0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: faulty
    interval: 1m
    input_series:
      - {series: 'up{job="firstseen"}', values: 0+0x90}
      - {series: 'firstseen_ready{job="firstseen"}', values: 0+0x90}
      - {series: 'firstseen_novel_total{job="firstseen"}', values: 0+1x90}
      - {series: 'firstseen_dropped_total{job="firstseen",rule="near"}', values: 0+30x90}
      - {series: 'firstseen_unjudged_total{job="firstseen",reason="empty"}', values: 0+50x90}
      - {series: 'firstseen_lag_records{job="firstseen",topic="news"}', values: 20000+500x90}
      - {series: 'firstseen_lost_to_retention_total{job="firstseen"}', values: 7+0x90}
      - {series: 'firstseen_dead_lettered_total{job="firstseen"}', values: 0+1x90}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 40m
        exp_samples: [{labels: "{}", value: 7}]
