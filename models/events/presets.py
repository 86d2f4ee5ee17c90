"""Mappings for the records of common vendors. Each reads one record, or a page of them."""

PRESETS: dict[str, dict[str, dict[str, str]]] = {
    "news": {
        "benzinga": {  # The News API, and its WebSocket stream, which wraps each story in `data.content`.
            "each": "removed",  # The page of removed stories, whose items inherit this key.
            "id": "= data.content.id || data.id || id",
            "published_at": "= data.content.created_at || data.content.created || created",
            "updated_at": "= data.content.updated_at || data.content.updated || updated",
            "title": "= unescape(data.content.title || title)",
            "body": "= data.content.body || data.content.teaser || body || teaser",
            "tickers": "= data.content.securities[].symbol || data.content.stocks[].name || stocks[].name",
            "url": "= data.content.url || url",
            "source": "= 'Benzinga'",
            "retracted": "= removed != `null` || contains(['deleted', 'removed'], lower(data.action))",
        },
        "finnhub": {
            "each": "data",
            "published_at": "datetime",
            "title": "headline",
            "body": "summary",
            "tickers": "related",
        },
        "polygon": {
            "each": "results",
            "published_at": "published_utc",
            "body": "description",
            "url": "article_url",
            "source": "publisher.name",
        },
        "alpaca": {
            "each": "news",
            "where": "= !T || T == 'n'",  # Its stream also carries replies to a subscription.
            "published_at": "created_at",
            "title": "= unescape(headline)",
            "body": "= content || summary",
            "tickers": "symbols",
        },
        "alphavantage": {
            "each": "feed",
            "id": "url",
            "published_at": "= [time_published, 'UTC']",
            "body": "summary",
            "tickers": "ticker_sentiment.ticker",
        },
        "jsonfeed": {
            "each": "items",
            "published_at": "date_published",
            "updated_at": "date_modified",
            "body": "= content_text || content_html || summary",
        },
        "cls": {
            "each": "data.roll_data",
            "where": "= is_ad != `1`",
            "published_at": "ctime",
            "updated_at": "modified_time",
            "body": "content",
            "tickers": "stock_list.StockID",
            "url": "shareurl",
            "source": "= '财联社'",
            "priority": "= contains(['A', 'B'], level) && 'high' || 'normal'",
            "language": "= 'zh'",
        },
    },
    "clicks": {
        "segment": {
            "each": "batch",
            "user_id": "userId",
            "article_id": "= properties.article_id || properties.articleId",
            "at": "= timestamp || originalTimestamp",
            "id": "messageId",
        },
    },
}
