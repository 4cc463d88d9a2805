"""`page.read_page` finds what a browser shows of a page. Nothing that it names is fetched."""
