"""The HTTP server: probes, metrics, the JSON API and the dashboard."""
