# Each alert has a section of its name in docs/guides/runbook.md, and a test in rules_test.yml.
groups:
  - name: tickerfeed
    rules:
      - alert: TickerfeedNoWorkerReady
        expr: absent(tickerfeed_ready == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No worker is ready, so no feed or alert is going out.
          runbook: docs/guides/runbook.md#tickerfeednoworkerready

      - alert: TickerfeedWorkerNotReady
        expr: tickerfeed_ready == 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} is waiting for Kafka, Redis or a model."
          runbook: docs/guides/runbook.md#tickerfeedworkernotready

      - alert: TickerfeedRedisLostData
        expr: time() - max(tickerfeed_state_lost_timestamp_seconds > 0) < 3600
        labels: { severity: page }
        annotations:
          summary: Redis lost data, and the workers began to repair it.
          runbook: docs/guides/runbook.md#tickerfeedredislostdata

      - alert: TickerfeedLagging
        expr: sum by (topic) (tickerfeed_lag) > 10000
        for: 5m
        labels: { severity: page }
        annotations:
          summary: The workers are {{ $value | humanize }} records behind on {{ $labels.topic }}.
          runbook: docs/guides/runbook.md#tickerfeedlagging

      - alert: TickerfeedSlowFeeds
        expr: histogram_quantile(0.99, sum by (le) (rate(tickerfeed_event_to_feed_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Over 1% of trades and clicks wait more than a second for their feed.
          runbook: docs/guides/runbook.md#tickerfeedslowfeeds

      - alert: TickerfeedNewsSilent
        # Trades stand for market hours, so that nights and holidays raise nothing in any time zone.
        expr: |
          (min(tickerfeed_news_age_seconds) > 3600 or max(tickerfeed_window_articles) == 0)
          and sum(rate(tickerfeed_events_total{topic="trades"}[15m])) > 0
        for: 15m
        labels: { severity: page }
        annotations:
          summary: Users are trading, but there is no story from the last hour.
          runbook: docs/guides/runbook.md#tickerfeednewssilent

      - alert: TickerfeedDeadLetters
        expr: sum by (topic) (increase(tickerfeed_dead_letters_total[15m])) > 0
        labels: { severity: ticket }
        annotations:
          summary: Records from {{ $labels.topic }} were refused.
          runbook: docs/guides/runbook.md#tickerfeeddeadletters

      - alert: TickerfeedLinkRateFalling
        expr: |
          sum(increase(tickerfeed_articles_linked_total[1h])) / (sum(increase(tickerfeed_articles_total[1h])) >= 50)
          < 0.7 * sum(increase(tickerfeed_articles_linked_total[3d])) / sum(increase(tickerfeed_articles_total[3d]))
        for: 30m
        labels: { severity: ticket }
        annotations:
          summary: Far fewer stories than usual name anything in the master.
          runbook: docs/guides/runbook.md#tickerfeedlinkratefalling

      - alert: TickerfeedModelStale
        expr: max(tickerfeed_model_age_seconds) > 50 * 3600
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: The live model is over 50 hours old.
          runbook: docs/guides/runbook.md#tickerfeedmodelstale

      - alert: TickerfeedModelRefusedByGate
        expr: max by (check) (tickerfeed_gate_refused) == 1
        labels: { severity: ticket }
        annotations:
          summary: The newest model failed the gate's check of its {{ $labels.check }}.
          runbook: docs/guides/runbook.md#tickerfeedmodelrefusedbygate

      - alert: TickerfeedModelUnloadable
        expr: sum(increase(tickerfeed_models_refused_total[1h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: A worker could not load a published model, and kept the one it had.
          runbook: docs/guides/runbook.md#tickerfeedmodelunloadable

      - alert: TickerfeedModelsDiffer
        expr: count(count by (version) (tickerfeed_model_info)) > 1
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: The workers are serving {{ $value }} different models.
          runbook: docs/guides/runbook.md#tickerfeedmodelsdiffer

      - alert: TickerfeedTrainingFailed
        expr: sum(increase(tickerfeed_training_runs_total{outcome="failed"}[6h])) > 0
        labels: { severity: ticket }
        annotations:
          summary: A scheduled training run failed.
          runbook: docs/guides/runbook.md#tickerfeedtrainingfailed

      - alert: TickerfeedArchiveStalled
        expr: >-
          absent(time() - tickerfeed_archive_last_success_timestamp_seconds < 300)
          or time() - max(tickerfeed_audit_last_success_timestamp_seconds > 0) > 3600
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Nothing is being archived.
          runbook: docs/guides/runbook.md#tickerfeedarchivestalled

      - alert: TickerfeedTopicUnwritable
        expr: min by (topic) (tickerfeed_topic_writable) == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.topic }} is missing, or has too few in-sync replicas to take writes."
          runbook: docs/guides/runbook.md#tickerfeedtopicunwritable

      - alert: TickerfeedRecordsMissed
        expr: time() - max by (topic) (tickerfeed_last_gap_timestamp_seconds > 0) < 6 * 3600
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.topic }} was made again, or its records expired before the workers read them."
          runbook: docs/guides/runbook.md#tickerfeedrecordsmissed

      - alert: TickerfeedRulesRestored
        # A starting worker restores them before it is first scraped, which shows no increase.
        expr: |
          sum(increase(tickerfeed_rules_restored_total[1h])) > 0
          or sum(tickerfeed_rules_restored_total unless tickerfeed_rules_restored_total offset 1h) > 0
        labels: { severity: ticket }
        annotations:
          summary: The rules topic had lost controls, and a worker has put them back.
          runbook: docs/guides/runbook.md#tickerfeedrulesrestored

      - alert: TickerfeedModelFolderUnreadable
        expr: tickerfeed_model_folder_readable == 0
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} cannot read the model folder, and serves the model that it has."
          runbook: docs/guides/runbook.md#tickerfeedmodelfolderunreadable

      - alert: TickerfeedArchiveIncomplete
        expr: >-
          time() - max(tickerfeed_archive_last_gap_timestamp_seconds > 0) < 24 * 3600
          or time() - max(tickerfeed_audit_last_gap_timestamp_seconds > 0) < 24 * 3600
        labels: { severity: ticket }
        annotations:
          summary: Records expired before they were archived, or files were deleted from the archive.
          runbook: docs/guides/runbook.md#tickerfeedarchiveincomplete

      - alert: TickerfeedSlowAlerts
        expr: histogram_quantile(0.9, sum by (le) (rate(tickerfeed_story_to_alert_seconds_bucket[15m]))) > 60
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: Over 10% of alerts go out more than a minute after their story.
          runbook: docs/guides/runbook.md#tickerfeedslowalerts

      - alert: TickerfeedAlertBacklog
        expr: min_over_time(tickerfeed_alert_backlog[5m]) > 20
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} has had over 20 stories waiting for their alerts for 5 minutes."
          runbook: docs/guides/runbook.md#tickerfeedalertbacklog

      - alert: TickerfeedManyRecalls
        expr: sum(increase(tickerfeed_recalls_total[1h])) > 0.2 * sum(increase(tickerfeed_alerts_total[6h])) + 100
        labels: { severity: ticket }
        annotations:
          summary: Many recent alerts have been recalled.
          runbook: docs/guides/runbook.md#tickerfeedmanyrecalls

      - alert: TickerfeedRepairStuck
        expr: max(tickerfeed_state_repairing) == 1
        for: 30m
        labels: { severity: page }
        annotations:
          summary: The workers have waited half an hour for Redis to be repaired.
          runbook: docs/guides/runbook.md#tickerfeedrepairstuck
