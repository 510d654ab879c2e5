# Workers in one consumer group over one Postgres keyspace. Set the image, edit the settings, and:
#   kubectl create secret generic firstseen --from-env-file=FILE     with FIRSTSEEN_DB=postgresql://...
apiVersion: v1
kind: ConfigMap
metadata:
  name: firstseen
data:
  firstseen.toml: |
    field = ["title", "body"]
    window = "7d"
    log-format = "json"

    [consume]
    brokers = "kafka:9092"
    input = ["news"]
    output = "news-novel"
    monitor = "0.0.0.0:9464"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: firstseen
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: firstseen}
  template:
    metadata:
      labels: {app.kubernetes.io/name: firstseen}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # A service's variables would share the FIRSTSEEN_ prefix with the settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: firstseen
          image: firstseen:0.1.0
          args: [consume, --config=/etc/firstseen/firstseen.toml]
          envFrom:
            - secretRef: {name: firstseen}
          ports:
            - {name: monitor, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            timeoutSeconds: 10
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/firstseen, readOnly: true}
            - {name: state, mountPath: /var/lib/firstseen}
      volumes:
        - name: settings
          configMap: {name: firstseen}
        # Lets a restarted container end the transaction that its predecessor left open.
        - name: state
          emptyDir: {}
