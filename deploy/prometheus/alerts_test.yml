# promtool test rules alerts_test.yml
# In each test the worker `bad` has the fault, and `good` comes close without having it.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a worker that stays down, beside one that blinks
    interval: 1m
    input_series:
      - {series: 'up{job="streamssl", instance="bad"}', values: 1 0x5}
      - {series: 'up{job="streamssl", instance="good"}', values: 1 1 1 1 0 0 1}
    alert_rule_test:
      - {eval_time: 5m, alertname: StreamsslAbsent, exp_alerts: []}
      - eval_time: 5m
        alertname: StreamsslDown
        exp_alerts:
          - exp_labels: {job: streamssl, instance: bad, severity: critical}
            exp_annotations: {summary: bad does not answer.}

  - name: no worker at all
    interval: 1m
    input_series:
      - {series: 'up{job="other", instance="good"}', values: 1x5}
    alert_rule_test:
      - eval_time: 5m
        alertname: StreamsslAbsent
        exp_alerts:
          - exp_labels: {job: streamssl, severity: critical}
            exp_annotations: {summary: Prometheus finds no worker.}

  - name: three restarts, beside one
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="streamssl", instance="bad"}', values: 0+60x3}
      - {series: 'process_start_time_seconds{job="streamssl", instance="good"}', values: 0 0 120 120}
    alert_rule_test:
      - eval_time: 3m
        alertname: StreamsslRestarting
        exp_alerts:
          - exp_labels: {job: streamssl, instance: bad, severity: critical}
            exp_annotations: {summary: bad keeps restarting.}

  - name: a stuck pipeline
    interval: 1m
    input_series:
      - {series: 'streamssl_healthy{instance="bad"}', values: 1 0x5}
      - {series: 'streamssl_healthy{instance="good"}', values: 1x4 0}
    alert_rule_test:
      - eval_time: 5m
        alertname: StreamsslStuck
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: The pipeline of bad is stuck.}

  - name: an outage raises one alert, and a slow restore the other
    interval: 1m
    input_series:
      - {series: 'streamssl_dependency_up{instance="cut-off", dependency="redis"}', values: 0x40}
      - {series: 'streamssl_dependency_up{instance="restoring", dependency="redis"}', values: 1x40}
      - {series: 'streamssl_ready{instance="cut-off"}', values: 0x40}
      - {series: 'streamssl_ready{instance="restoring"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: StreamsslNotReady, exp_alerts: []}
      - eval_time: 40m
        alertname: StreamsslDependencyDown
        exp_alerts:
          - exp_labels: {instance: cut-off, dependency: redis, severity: critical}
            exp_annotations: {summary: cut-off cannot reach redis.}
      - eval_time: 40m
        alertname: StreamsslNotReady
        exp_alerts:
          - exp_labels: {instance: restoring, severity: warning}
            exp_annotations: {summary: restoring has not been ready for 30 minutes.}

  - name: a gap found before the first scrape, and one found later
    interval: 1m
    input_series:
      - {series: 'streamssl_messages_skipped_total{instance="early"}', values: 7x90}
      - {series: 'streamssl_messages_skipped_total{instance="late"}', values: 0x80 7x9}
      - {series: 'process_start_time_seconds{instance="early"}', values: 0x90}
      - {series: 'process_start_time_seconds{instance="late"}', values: 0x90}
    alert_rule_test:
      - eval_time: 5m
        alertname: StreamsslMessagesSkipped
        exp_alerts:
          - exp_labels: {instance: early, severity: critical}
            exp_annotations: {summary: Kafka dropped messages before early read them.}
      - eval_time: 90m
        alertname: StreamsslMessagesSkipped
        exp_alerts:
          - exp_labels: {instance: late, severity: critical}
            exp_annotations: {summary: Kafka dropped messages before late read them.}

  - name: a growing lag, beside a worker that catches up
    interval: 1m
    input_series:
      - {series: 'streamssl_consumer_lag_messages{instance="bad", topic="t"}', values: 20000+500x30}
      - {series: 'streamssl_consumer_lag_messages{instance="good", topic="t"}', values: 90000-500x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: StreamsslFallingBehind
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: The lag of bad is large and not falling.}

  - name: slow results, beside fast ones and a worker that catches up
    interval: 1m
    input_series:
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="bad", le="2.5"}', values: 0+50x30}
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="bad", le="10.0"}', values: 0+99x30}
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="bad", le="+Inf"}', values: 0+99x30}
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="good", le="2.5"}', values: 0+99x30}
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="good", le="+Inf"}', values: 0+99x30}
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="late", le="10.0"}', values: 0x30}
      - {series: 'streamssl_publish_latency_seconds_bucket{instance="late", le="+Inf"}', values: 0+99x30}
      - {series: 'streamssl_consumer_lag_messages{instance="late", topic="t"}', values: 90000-99x30}
    alert_rule_test:
      - eval_time: 30m
        alertname: StreamsslSlowResults
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: Results of bad take over 5 s to reach Redis.}

  - name: 0.5% of a group's messages refused, then 5%
    interval: 1m
    input_series:
      - {series: 'streamssl_messages_consumed_total{job="streamssl", instance="a"}', values: 0+100x60}
      - {series: 'streamssl_messages_consumed_total{job="streamssl", instance="b"}', values: 0+100x60}
      - {series: 'streamssl_dead_letters_total{job="streamssl", instance="a"}', values: 0+1x30 40+10x29}
    alert_rule_test:
      - {eval_time: 30m, alertname: StreamsslDeadLetters, exp_alerts: []}
      - eval_time: 60m
        alertname: StreamsslDeadLetters
        exp_alerts:
          - exp_labels: {job: streamssl, severity: warning}
            exp_annotations: {summary: Over 1% of the messages are refused.}

  - name: Redis put right again and again, beside once
    interval: 1m
    input_series:
      - {series: 'streamssl_reconciliations_total{instance="bad"}', values: 0+1x10}
      - {series: 'streamssl_reconciliations_total{instance="good"}', values: 0 1x9}
    alert_rule_test:
      - eval_time: 10m
        alertname: StreamsslRedisLosingData
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: bad keeps having to put Redis right.}

  - name: 2 GB free is little beside a large store
    interval: 1m
    input_series:
      - {series: 'streamssl_disk_free_bytes{instance="bad"}', values: 2e9x15}
      - {series: 'streamssl_store_size_bytes{instance="bad"}', values: 9e9x15}
      - {series: 'streamssl_disk_free_bytes{instance="good"}', values: 2e9x15}
      - {series: 'streamssl_store_size_bytes{instance="good"}', values: 1e9x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: StreamsslDiskLow
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: The data folder of bad is running out of space.}

  - name: low accuracy on many guesses, beside on few
    interval: 1m
    input_series:
      - {series: 'streamssl_live_accuracy_ratio{collection="bad"}', values: 0.3x70}
      - {series: 'streamssl_checked_guesses{collection="bad"}', values: 80x70}
      - {series: 'streamssl_live_accuracy_ratio{collection="good"}', values: 0.3x70}
      - {series: 'streamssl_checked_guesses{collection="good"}', values: 10x70}
    alert_rule_test:
      - eval_time: 70m
        alertname: StreamsslAccuracyLow
        exp_alerts:
          - exp_labels: {collection: bad, severity: info}
            exp_annotations: {summary: Most new labels in bad contradict the earlier guess.}
