# Each alert has an entry in docs/runbook.md, and a test in alerts_test.yml.
groups:
  - name: streamssl
    rules:
      - alert: StreamsslDown
        expr: up{job="streamssl"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: StreamsslAbsent
        expr: absent(up{job="streamssl"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus finds no worker."

      - alert: StreamsslRestarting
        expr: changes(process_start_time_seconds{job="streamssl"}[30m]) >= 3
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."

      - alert: StreamsslStuck
        expr: streamssl_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The pipeline of {{ $labels.instance }} is stuck."

      - alert: StreamsslDependencyDown
        expr: streamssl_dependency_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach {{ $labels.dependency }}."

      - alert: StreamsslNotReady
        expr: streamssl_ready == 0 unless on (job, instance) streamssl_dependency_up == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not been ready for 30 minutes."

      - alert: StreamsslMessagesSkipped
        # The second half catches a gap found at the start, before the first scrape.
        expr: >
          increase(streamssl_messages_skipped_total[1h]) > 0
          or (streamssl_messages_skipped_total > 0 and time() - process_start_time_seconds < 3600)
        labels: {severity: critical}
        annotations:
          summary: "Kafka dropped messages before {{ $labels.instance }} read them."

      - alert: StreamsslFallingBehind
        expr: >
          sum by (job, instance) (streamssl_consumer_lag_messages) > 10000
          and sum by (job, instance) (deriv(streamssl_consumer_lag_messages[10m])) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The lag of {{ $labels.instance }} is large and not falling."

      - alert: StreamsslSlowResults
        # A worker that catches up reads old messages, which says nothing of its speed.
        expr: >
          histogram_quantile(0.99, rate(streamssl_publish_latency_seconds_bucket[5m])) > 5
          unless on (job, instance) sum by (job, instance) (streamssl_consumer_lag_messages) > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Results of {{ $labels.instance }} take over 5 s to reach Redis."

      - alert: StreamsslDeadLetters
        expr: >
          sum by (job) (rate(streamssl_dead_letters_total[10m]))
          / sum by (job) (rate(streamssl_messages_consumed_total[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the messages are refused."

      - alert: StreamsslRedisLosingData
        expr: increase(streamssl_reconciliations_total[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps having to put Redis right."

      - alert: StreamsslDiskLow
        # A snapshot needs room beside the last one.
        expr: streamssl_disk_free_bytes < 1e9 or streamssl_disk_free_bytes < streamssl_store_size_bytes / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The data folder of {{ $labels.instance }} is running out of space."

      - alert: StreamsslAccuracyLow
        expr: streamssl_live_accuracy_ratio < 0.5 and streamssl_checked_guesses >= 50
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Most new labels in {{ $labels.collection }} contradict the earlier guess."
