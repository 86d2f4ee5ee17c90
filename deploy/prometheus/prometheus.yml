# For the Compose file, where a service's name resolves to each of its containers.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: tickerfeed-worker
    dns_sd_configs: [{ names: [worker], type: A, port: 6066 }]
  - job_name: tickerfeed-batch
    dns_sd_configs: [{ names: [batch], type: A, port: 6067 }]
