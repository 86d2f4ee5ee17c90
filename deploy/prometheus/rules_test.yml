# promtool test rules deploy/prometheus/rules_test.yml
# In each story the alert is quiet at the first time, and firing at the second.
rule_files: [rules.yml]

tests:
  - name: the last worker goes, and is missed
    interval: 1m
    input_series:
      - { series: 'tickerfeed_ready{instance="a"}', values: 1x10 stale }
      - { series: 'tickerfeed_ready{instance="b"}', values: 1x4 stale }
    alert_rule_test:
      - { alertname: TickerfeedNoWorkerReady, eval_time: 10m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedNoWorkerReady", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: one worker waits for longer than a start takes
    interval: 1m
    input_series:
      - { series: 'tickerfeed_ready{instance="a"}', values: 0x30 }
      - { series: 'tickerfeed_ready{instance="b"}', values: 1x30 }
    alert_rule_test:
      - { alertname: TickerfeedWorkerNotReady, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedWorkerNotReady", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a burst passes, but a backlog shared by two workers stays
    interval: 1m
    input_series:
      - { series: 'tickerfeed_lag{topic="clicks",instance="a"}', values: 90000 90000 0x8 6000x20 }
      - { series: 'tickerfeed_lag{topic="clicks",instance="b"}', values: 0x10 6000x20 }
    alert_rule_test:
      - { alertname: TickerfeedLagging, eval_time: 6m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedLagging", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a tenth of the feeds turn slow
    interval: 1m
    input_series:
      - { series: 'tickerfeed_event_to_feed_seconds_bucket{le="1.0"}', values: 0+100x20 2090+90x20 }
      - { series: 'tickerfeed_event_to_feed_seconds_bucket{le="2.5"}', values: 0+100x41 }
      - { series: 'tickerfeed_event_to_feed_seconds_bucket{le="+Inf"}', values: 0+100x41 }
    alert_rule_test:
      - { alertname: TickerfeedSlowFeeds, eval_time: 20m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedSlowFeeds", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a quiet night raises nothing until trading starts
    interval: 1m
    input_series:
      - { series: 'tickerfeed_news_age_seconds', values: 7200+60x90 }
      - { series: 'tickerfeed_events_total{topic="trades"}', values: 0x60 10+10x30 }
    alert_rule_test:
      - { alertname: TickerfeedNewsSilent, eval_time: 60m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedNewsSilent", alertstate="firing"})
        eval_time: 85m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: no story has ever come
    interval: 1m
    input_series:
      - { series: 'tickerfeed_window_articles', values: 0x30 }
      - { series: 'tickerfeed_news_age_seconds', values: 0x30 }
      - { series: 'tickerfeed_events_total{topic="trades"}', values: 0+10x30 }
    alert_rule_test:
      - { alertname: TickerfeedNewsSilent, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedNewsSilent", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: one record is refused
    interval: 1m
    input_series:
      - { series: 'tickerfeed_dead_letters_total{topic="news"}', values: 0x10 1x10 }
    alert_rule_test:
      - { alertname: TickerfeedDeadLetters, eval_time: 10m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedDeadLetters", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: the link rate falls from 0.8 to 0.2
    interval: 1m
    input_series:
      - { series: 'tickerfeed_articles_total', values: 0+10x720 }
      - { series: 'tickerfeed_articles_linked_total', values: 0+8x600 4802+2x119 }
    alert_rule_test:
      - { alertname: TickerfeedLinkRateFalling, eval_time: 10h, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedLinkRateFalling", alertstate="firing"})
        eval_time: 12h
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: two nights pass without a model
    interval: 1m
    input_series:
      - { series: 'tickerfeed_model_age_seconds', values: 176400+60x120 }
    alert_rule_test:
      - { alertname: TickerfeedModelStale, eval_time: 50m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedModelStale", alertstate="firing"})
        eval_time: 2h
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: the gate refuses a candidate
    interval: 1m
    input_series:
      - { series: 'tickerfeed_gate_refused{check="scores"}', values: 0x5 1x5 }
      - { series: 'tickerfeed_gate_refused{check="master"}', values: 0x10 }
    alert_rule_test:
      - { alertname: TickerfeedModelRefusedByGate, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedModelRefusedByGate", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a worker refuses a damaged model
    interval: 1m
    input_series:
      - { series: 'tickerfeed_models_refused_total', values: 0x5 1x5 }
    alert_rule_test:
      - { alertname: TickerfeedModelUnloadable, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedModelUnloadable", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: one worker is left on the old model
    interval: 1m
    input_series:
      - { series: 'tickerfeed_model_info{instance="a",version="1"}', values: 1x20 }
      - { series: 'tickerfeed_model_info{instance="b",version="1"}', values: 1x4 stale }
      - { series: 'tickerfeed_model_info{instance="b",version="2"}', values: _x5 1x15 }
    alert_rule_test:
      - { alertname: TickerfeedModelsDiffer, eval_time: 7m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedModelsDiffer", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a run is promoted, and the next fails
    interval: 1m
    input_series:
      - { series: 'tickerfeed_training_runs_total{outcome="promoted"}', values: 0 1x10 }
      - { series: 'tickerfeed_training_runs_total{outcome="failed"}', values: 0x5 1x5 }
    alert_rule_test:
      - { alertname: TickerfeedTrainingFailed, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedTrainingFailed", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: Redis loses data
    interval: 1m
    input_series:
      - { series: 'tickerfeed_state_lost_timestamp_seconds', values: 0x9 600x70 }
    alert_rule_test:
      - { alertname: TickerfeedRedisLostData, eval_time: 5m, exp_alerts: [] }
      - { alertname: TickerfeedRedisLostData, eval_time: 75m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedRedisLostData", alertstate="firing"})
        eval_time: 11m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: the archiver stops writing
    interval: 1m
    input_series:
      - { series: 'tickerfeed_archive_last_success_timestamp_seconds', values: 0+60x20 1200x20 }
    alert_rule_test:
      - { alertname: TickerfeedArchiveStalled, eval_time: 20m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedArchiveStalled", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a topic loses its replicas
    interval: 1m
    input_series:
      - { series: 'tickerfeed_topic_writable{topic="activity"}', values: 1x5 0x5 }
    alert_rule_test:
      - { alertname: TickerfeedTopicUnwritable, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedTopicUnwritable", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: records expire unread, and the alert ends six hours later
    interval: 1m
    input_series:
      - { series: 'tickerfeed_last_gap_timestamp_seconds{topic="trades"}', values: 60x400 }
    alert_rule_test:
      - { alertname: TickerfeedRecordsMissed, eval_time: 6h30m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedRecordsMissed", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a starting worker restores rules
    interval: 1m
    input_series:
      - { series: 'tickerfeed_rules_restored_total', values: 7x120 }
    alert_rule_test:
      - { alertname: TickerfeedRulesRestored, eval_time: 100m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedRulesRestored", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: the model folder stalls
    interval: 1m
    input_series:
      - { series: 'tickerfeed_model_folder_readable', values: 1x5 0x10 }
    alert_rule_test:
      - { alertname: TickerfeedModelFolderUnreadable, eval_time: 8m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedModelFolderUnreadable", alertstate="firing"})
        eval_time: 13m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: the archive is deleted
    interval: 1m
    input_series:
      - { series: 'tickerfeed_archive_last_gap_timestamp_seconds', values: 0x5 360x5 }
    alert_rule_test:
      - { alertname: TickerfeedArchiveIncomplete, eval_time: 5m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedArchiveIncomplete", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: alerts come minutes after their stories
    interval: 1m
    input_series:
      - { series: 'tickerfeed_story_to_alert_seconds_bucket{le="60"}', values: 0+10x20 200x40 }
      - { series: 'tickerfeed_story_to_alert_seconds_bucket{le="300"}', values: 0+10x61 }
      - { series: 'tickerfeed_story_to_alert_seconds_bucket{le="+Inf"}', values: 0+10x61 }
    alert_rule_test:
      - { alertname: TickerfeedSlowAlerts, eval_time: 20m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedSlowAlerts", alertstate="firing"})
        eval_time: 50m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a worker falls behind with its alerts, after a burst that it cleared
    interval: 1m
    input_series:
      - { series: 'tickerfeed_alert_backlog', values: 0x5 90x1 0x5 50x15 }
    alert_rule_test:
      - { alertname: TickerfeedAlertBacklog, eval_time: 10m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedAlertBacklog", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a few alerts are recalled, and then most
    interval: 1m
    input_series:
      - { series: 'tickerfeed_alerts_total', values: 0+100x40 }
      - { series: 'tickerfeed_recalls_total', values: 0+1x20 200+200x20 }
    alert_rule_test:
      - { alertname: TickerfeedManyRecalls, eval_time: 20m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedManyRecalls", alertstate="firing"})
        eval_time: 35m
        exp_samples: [{ labels: "{}", value: 1 }]

  - name: a repair of Redis does not end
    interval: 1m
    input_series:
      - { series: 'tickerfeed_state_repairing', values: 0x5 1x40 }
    alert_rule_test:
      - { alertname: TickerfeedRepairStuck, eval_time: 30m, exp_alerts: [] }
    promql_expr_test:
      - expr: count(ALERTS{alertname="TickerfeedRepairStuck", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{ labels: "{}", value: 1 }]
