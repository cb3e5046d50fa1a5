# Run with: promtool test rules deploy/alerts.test.yml
# In each test the crawl "ill" must fire the alert, and the others must not.
rule_files: [alerts.yml]

tests:
  - name: a queue that grows or stays full, but not one that drains or the inbox
    interval: 1m
    input_series:
      - {series: 'trawl_queue_length{crawl="ill", queue="parse", instance="a"}', values: 200+50x20}
      - {series: 'trawl_queue_length{crawl="ill", queue="parse", instance="b"}', values: 200+50x20}
      - {series: 'trawl_queue_length{crawl="ill", queue="update"}', values: 20000-1x20}
      - {series: 'trawl_queue_length{crawl="well", queue="update"}', values: 2000-50x20}
      - {series: 'trawl_queue_length{crawl="well", queue="fetch"}', values: 200+50x20}
    alert_rule_test:
      - {alertname: TrawlQueueGrowing, eval_time: 5m}
      - alertname: TrawlQueueGrowing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {crawl: ill, queue: parse, severity: warning}
            exp_annotations: {summary: "The parse queue of ill is growing or full: add parsers."}
          - exp_labels: {crawl: ill, queue: update, severity: warning}
            exp_annotations: {summary: "The update queue of ill is growing or full: add updaters."}

  - name: a stage without a worker, unless the crawl is finished or the worker restarts
    interval: 1m
    input_series:
      - {series: 'trawl_workers{crawl="ill", role="updater"}', values: 0x5}
      - {series: 'trawl_state{crawl="ill", state="running"}', values: 1x5}
      - {series: 'trawl_workers{crawl="over", role="updater"}', values: 0x5}
      - {series: 'trawl_state{crawl="over", state="running"}', values: 0x5}
      - {series: 'trawl_workers{crawl="well", role="parser"}', values: 1 1 1 1 0 1}
      - {series: 'trawl_state{crawl="well", state="running"}', values: 1x5}
    alert_rule_test:
      - alertname: TrawlStageHasNoWorker
        eval_time: 4m
        exp_alerts:
          - exp_labels: {crawl: ill, role: updater, severity: critical}
            exp_annotations: {summary: "ill has work, but no updater is running."}

  - name: dead jobs that rise, but not old ones
    interval: 1m
    input_series:
      - {series: 'trawl_jobs_dead_total{crawl="ill"}', values: 0+5x20}
      - {series: 'trawl_jobs_dead_total{crawl="well"}', values: 900x20}
    alert_rule_test:
      - alertname: TrawlDeadJobsRising
        eval_time: 20m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "Jobs of ill keep dying: trawl status names the causes."}

  - name: a deadline that stays at risk
    interval: 1m
    input_series:
      - {series: 'trawl_deadline_at_risk{crawl="ill"}', values: 1x15}
      - {series: 'trawl_deadline_at_risk{crawl="well"}', values: 0x10 1x4}
    alert_rule_test:
      - alertname: TrawlDeadlineAtRisk
        eval_time: 15m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "This round of ill is expected to miss its deadline."}

  - name: a halt, and a Redis near a limit that it has
    interval: 1m
    input_series:
      - {series: 'trawl_halts{crawl="ill"}', values: 1x10}
      - {series: 'trawl_redis_used_bytes{crawl="ill"}', values: 900x10}
      - {series: 'trawl_redis_limit_bytes{crawl="ill"}', values: 1000x10}
      - {series: 'trawl_halts{crawl="well"}', values: 0x10}
      - {series: 'trawl_redis_used_bytes{crawl="well"}', values: 900x10}
      - {series: 'trawl_redis_limit_bytes{crawl="well"}', values: 0x10}
    alert_rule_test:
      - alertname: TrawlHalted
        eval_time: 1m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: critical}
            exp_annotations: {summary: "ill has paused itself or a host: trawl status says why."}
      - alertname: TrawlRedisNearlyFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "The Redis of ill is near its maxmemory."}

  - name: an outage that lasts, and pages that stay missing
    interval: 1m
    input_series:
      - {series: 'trawl_down_origins{crawl="ill"}', values: 1x15}
      - {series: 'trawl_missing_pages{crawl="ill"}', values: 0x15}
      - {series: 'trawl_capped_links{crawl="ill"}', values: 3x15}
      - {series: 'trawl_partial_pages{crawl="ill"}', values: 0x15}
      - {series: 'trawl_down_origins{crawl="well"}', values: 0x10 1x4}
      - {series: 'trawl_missing_pages{crawl="well"}', values: 9x10 0x4}
      - {series: 'trawl_capped_links{crawl="well"}', values: 0x15}
      - {series: 'trawl_partial_pages{crawl="well"}', values: 0x15}
    alert_rule_test:
      - alertname: TrawlOriginDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "ill waits for a site that is down or blocks it: trawl status names the site."}
      - alertname: TrawlIncomplete
        eval_time: 15m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "This round of ill lacks pages: trawl status says which."}

  - name: a long queue for the renderers, and a first file that fails but not an old one
    interval: 1m
    input_series:
      - {series: 'trawl_queue_length{crawl="ill", queue="render"}', values: 500x30}
      - {series: 'trawl_errors_total{crawl="ill", error="file"}', values: _x25 1x5}
      - {series: 'trawl_queue_length{crawl="well", queue="render"}', values: 8x30}
      - {series: 'trawl_errors_total{crawl="well", error="file"}', values: 4x30}
    alert_rule_test:
      - alertname: TrawlRenderersBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "Pages of ill keep waiting for a browser: add renderers, or raise --tabs."}
      - alertname: TrawlFilesFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {crawl: ill, severity: warning}
            exp_annotations: {summary: "ill cannot save some files: check the disk, --files and max-file."}
