from django.urls import include, path

from lobsite.dashboard.views import sites

urlpatterns = [
    path("sites/", sites.sites, name="sites"),
    path("sites/<slug>/", sites.site, name="site"),
    path("sites/<slug>/forms/<name>/", sites.inbox, name="inbox"),
    path("sites/<slug>/forms/<name>/setup/", sites.inbox, name="form_setup"),
    path("submissions/<public_id>/", sites.submission, name="submission"),
    path("", include("lobsite.dashboard.deploys.urls")),
    path("", include("lobsite.dashboard.spam.urls")),
    path("", include("lobsite.dashboard.webhook.urls")),
]
