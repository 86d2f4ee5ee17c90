# Tickerfeed beside a Kafka, a Redis and an S3 bucket that you already run. See docs/guides/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [worker.yaml, scaling.yaml, batch.yaml]
images:
  - { name: tickerfeed, newName: tickerfeed, newTag: 0.1.0 }
configMapGenerator:
  - { name: tickerfeed, files: [tickerfeed.toml] }
labels:
  - { pairs: { app.kubernetes.io/name: tickerfeed }, includeSelectors: true }
patches:
  - { path: pod.yaml, target: { kind: Deployment } }
