global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: pitwatch
    static_configs:
      # One target for each microscope.
      - targets: ["127.0.0.1:8039"]
