from django.urls import include, path

urlpatterns = [
    path("", include("lobsite.dashboard.deploys.urls")),
    path("", include("lobsite.dashboard.spam.urls")),
    path("", include("lobsite.dashboard.webhook.urls")),
]
