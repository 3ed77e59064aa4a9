# Prometheus alert rules for Dovetail. They expect its scrape job to be named "dovetail".

groups:
  - name: dovetail
    rules:
      - alert: DovetailDown
        expr: up{job="dovetail"} == 0 or absent(up{job="dovetail"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape Dovetail {{ $labels.instance }}.
          description: Read Dovetail's log, and check that the scrape job is named "dovetail".

      - alert: DovetailRestarting
        expr: resets(dovetail_uptime_seconds[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: Dovetail {{ $labels.instance }} has restarted {{ $value }} times in half an hour.
          description: Its log says why each run ended.

      - alert: DovetailNotFollowingTip
        expr: max without (node) (dovetail_node_following_tip) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Dovetail {{ $labels.instance }} follows the tip of no node on {{ $labels.network }}.
          description: New blocks and payments are not seen. "dovetail status" says what each node lacks.

      - alert: DovetailNodeDown
        expr: dovetail_node_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.node }} is not connected.
          description: Check that it runs. "dovetail doctor" tries the connection.

      - alert: DovetailNodeNotCurrent
        expr: (dovetail_node_behind == 1 or dovetail_node_out_of_touch == 1) and dovetail_node_up == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.node }} is behind or out of touch.
          description: Check that it has peers, and read its own log.

      - alert: DovetailBlocksUnavailable
        expr: dovetail_node_gaps > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: No node can send some blocks of the chain of {{ $labels.node }}.
          description: '"dovetail status" gives their heights and the reason.'

      - alert: DovetailSyncStuck
        expr: >-
          (dovetail_node_missing_blocks > 0 unless dovetail_node_gaps > 0)
          and ignoring (node, network) increase(dovetail_written_blocks_total[15m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The chain of {{ $labels.node }} lacks blocks, and none is being saved.
          description: '"dovetail status" says whether the sync is paused or the node is not answering.'

      - alert: DovetailDiskNearlyFull
        expr: dovetail_disk_free_bytes < 2 * dovetail_disk_reserve_bytes
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The disk of Dovetail {{ $labels.instance }} has {{ $value | humanize }}B free.
          description: Free some space. At the reserve, old blocks and the ledger wait.

      - alert: DovetailDiskFilling
        expr: predict_linear(dovetail_disk_free_bytes[6h], 24 * 3600) < dovetail_disk_reserve_bytes
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: At this rate, the disk of Dovetail {{ $labels.instance }} is full within a day.
          description: During a first sync, "dovetail doctor" estimates whether the chain will fit.

      - alert: DovetailLedgerFailing
        expr: dovetail_ledger_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Dovetail {{ $labels.instance }} cannot build its ledger.
          description: '"dovetail status" names the problem.'

      - alert: DovetailPruningBlocked
        expr: dovetail_node_prune_blocked == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The node {{ $labels.node }} is not deleting the blocks that Dovetail has.
          description: '"dovetail status" names the problem.'

      - alert: DovetailWebhookFailing
        expr: dovetail_webhook_up == 0 or dovetail_webhook_lag_seconds > 600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The webhook {{ $labels.webhook }} is not delivering its payments in time.
          description: '"dovetail admin webhooks" gives its last error.'

      - alert: DovetailPostgresFailing
        expr: dovetail_postgres_up == 0 or (dovetail_postgres_lag_seconds > 600 and dovetail_postgres_following == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Dovetail {{ $labels.instance }} is not keeping PostgreSQL up to date.
          description: '"dovetail status" gives the last error and the lag.'

      - alert: DovetailCertificateExpiring
        expr: dovetail_electrum_certificate_expiry_timestamp_seconds - time() < 14 * 24 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The Electrum certificate for {{ $labels.network }} has under 14 days left.
          description: Renew it. Dovetail reads the new files without a restart.

      - alert: DovetailOverloaded
        expr: rate(dovetail_clients_shut_out_total{cause=~"server_connections|bytes"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Dovetail {{ $labels.instance }} keeps turning clients away ({{ $labels.cause }}).
          description: Its log names a client and the cure.
