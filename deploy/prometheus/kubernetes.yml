# For a Prometheus in the cluster that has no operator. It finds the pods through DNS, and so needs no permissions.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tensord
    dns_sd_configs:
      - {names: [tensord-replicas.tensord.svc.cluster.local], type: A, port: 9464}
    relabel_configs:
      - {target_label: namespace, replacement: tensord}
  - job_name: tensord-proxy
    dns_sd_configs:
      - {names: [tensord-proxy.tensord.svc.cluster.local], type: A, port: 9464}
    relabel_configs:
      - {target_label: namespace, replacement: tensord}
