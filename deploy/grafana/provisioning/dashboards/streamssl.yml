apiVersion: 1
providers:
  - name: streamssl
    type: file
    options:
      path: /var/lib/grafana/dashboards
