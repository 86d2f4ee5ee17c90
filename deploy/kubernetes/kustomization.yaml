# Tickerfeed beside a Kafka and a Redis that you already run. See docs/guides/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [home.yaml, home-owner.yaml, worker.yaml, scaling.yaml, batch.yaml]
images:
  - { name: tickerfeed, newName: tickerfeed, newTag: 0.1.0 }
configMapGenerator:
  - { name: tickerfeed, files: [tickerfeed.toml] }
labels:
  - { pairs: { app.kubernetes.io/name: tickerfeed }, includeSelectors: true }
patches:
  - { path: pod.yaml, target: { kind: Deployment } }
