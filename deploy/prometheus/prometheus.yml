# For servers at fixed addresses; as it stands, for ./dev serve.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tensord
    static_configs:
      - targets: ["127.0.0.1:9464"]
        labels: {namespace: local} # The alerts and the dashboard tell one service from another by this.
