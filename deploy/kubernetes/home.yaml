# Models and the archive. The storage class must have atomic renames and file locks, as NFS 4 and CephFS do.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: tickerfeed-home }
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 50Gi } }
