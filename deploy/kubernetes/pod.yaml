# What the worker's pod and the batch worker's have in common.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: tickerfeed
          image: tickerfeed
          env:
            - { name: TICKERFEED_CONFIG, value: /etc/tickerfeed/tickerfeed.toml }
            - { name: TICKERFEED_HOME, value: "s3://YOUR-BUCKET/tickerfeed" } # Models and the archive.
          envFrom: [{ secretRef: { name: tickerfeed-secrets } }]
          volumeMounts:
            - { name: settings, mountPath: /etc/tickerfeed, readOnly: true }
            - { name: scratch, mountPath: /tmp }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          # Only readiness depends on Kafka and Redis. A restart would not end their outage.
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 90 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 3, periodSeconds: 5 }
      volumes:
        - { name: settings, configMap: { name: tickerfeed } }
        - { name: scratch, emptyDir: {} }
