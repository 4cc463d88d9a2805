"""What a browser shows of an HTML page. Nothing that the page names is fetched or opened."""
