# Gives the volume to Tickerfeed's user. Kubernetes seldom applies fsGroup to a ReadWriteMany volume, which
# would stay root's. Where pods may not run as root, or NFS squashes it, leave this out and make the
# volume's folder owned by 10001 on its server.
apiVersion: batch/v1
kind: Job
metadata: { name: tickerfeed-home-owner }
spec:
  ttlSecondsAfterFinished: 60 # A Job cannot be changed, so it must be gone before the next apply.
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: chown
          image: tickerfeed
          command: [chown, "10001:10001", /data]
          volumeMounts: [{ name: home, mountPath: /data }]
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL], add: [CHOWN] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: home, persistentVolumeClaim: { claimName: tickerfeed-home } }
