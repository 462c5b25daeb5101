global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: streamssl
    # One target for each address of the name: every replica of the compose service, or every pod
    # of the headless Service (in Kubernetes, write streamssl.NAMESPACE.svc.cluster.local).
    dns_sd_configs:
      - names: [streamssl]
        type: A
        port: 8765
