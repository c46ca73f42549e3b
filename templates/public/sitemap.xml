<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:xhtml="http://www.w3.org/1999/xhtml">
{% for versions in pages %}{% for version in versions %}  <url>
    <loc>{{ version.url }}</loc>
{% for other in versions %}    <xhtml:link rel="alternate" hreflang="{{ other.language }}" href="{{ other.url }}"/>
{% endfor %}    <xhtml:link rel="alternate" hreflang="x-default" href="{{ versions.0.url }}"/>
  </url>
{% endfor %}{% endfor %}</urlset>
