from django.urls import path

from lobsite.public import reporting, views
from lobsite.public.pages import in_every_language

urlpatterns = [
    *in_every_language("", views.home, "home"),
    *in_every_language("docs/forms/", views.docs_forms, "docs_forms"),
    *in_every_language("docs/webhooks/", views.docs_webhooks, "docs_webhooks"),
    *in_every_language("abuse/", reporting.abuse, "abuse"),
    *in_every_language("abuse/received/", reporting.abuse_received, "abuse_received"),
    path("sitemap.xml", views.sitemap, name="sitemap"),
    path("robots.txt", views.robots, name="robots"),
]
