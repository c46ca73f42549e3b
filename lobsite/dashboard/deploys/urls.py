from django.urls import path

from lobsite.dashboard.deploys import config, history, new_form, settings

urlpatterns = [
    # Not under forms/, where "new" is a name that a form may have.
    path("sites/<slug>/new-form/", new_form.new_form, name="form_new"),
    path("sites/<slug>/forms/<name>/settings/", settings.edit, name="form_settings"),
    path("sites/<slug>/forms/<name>/settings/close/", settings.close, name="form_close"),
    path("sites/<slug>/config/", config.show, name="site_config"),
    path("sites/<slug>/config/deploy/", config.submit, name="site_deploy"),
    path("sites/<slug>/config/lobsite.toml", config.download, name="site_config_download"),
    path("sites/<slug>/history/", history.history, name="site_history"),
    path("sites/<slug>/history/<int:number>/", history.one_deploy, name="deploy"),
    path("sites/<slug>/history/<int:number>/lobsite.toml", config.download, name="deploy_download"),
    path("sites/<slug>/history/<int:number>/rollback/", history.rollback, name="deploy_rollback"),
]
