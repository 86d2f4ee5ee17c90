apiVersion: 1
providers:
  - { name: tickerfeed, type: file, options: { path: /dashboards } }
