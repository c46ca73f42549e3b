from django.urls import include, path

from lobsite.dashboard.views import actions, inbox, overviews, setup, sites

urlpatterns = [
    path("sites/", sites.sites, name="sites"),
    # No site is called "new": a slug always has two words and a number.
    path("sites/new/", sites.new_site, name="site_new"),
    path("sites/<slug:slug>/", overviews.site_overview, name="site"),
    path("sites/<slug:slug>/settings/", sites.site_settings, name="site_settings"),
    path("sites/<slug:slug>/forms/<slug:name>/", inbox.inbox, name="inbox"),
    path("sites/<slug:slug>/forms/<slug:name>/actions/", actions.act, name="inbox_action"),
    path("sites/<slug:slug>/forms/<slug:name>/export/<slug:extension>/", inbox.export, name="inbox_export"),
    path("sites/<slug:slug>/forms/<slug:name>/overview/", overviews.form_overview, name="form_overview"),
    path("sites/<slug:slug>/forms/<slug:name>/setup/", setup.setup, name="form_setup"),
    path("submissions/<slug:public_id>/", inbox.submission, name="submission"),
    path("", include("lobsite.dashboard.deploys.urls")),
    path("", include("lobsite.dashboard.spam.urls")),
    path("", include("lobsite.dashboard.webhook.urls")),
]
