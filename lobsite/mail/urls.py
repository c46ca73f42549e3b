from django.urls import path

from lobsite.mail import consent, views

urlpatterns = [
    path("sites/<slug>/forms/<name>/mail/", views.form_mail, name="form_mail"),
    path("sites/<slug>/forms/<name>/mail/test/", views.send_test, name="form_mail_test"),
    path("sites/<slug>/forms/<name>/mail/confirmation/", views.send_confirmation, name="form_mail_confirmation"),
    path("sites/<slug>/forms/<name>/mail/subscription/", views.set_subscription, name="form_mail_subscription"),
    path("mail/confirm/<slug:token>/", consent.confirm, name="mail_confirm"),
    path("mail/unsubscribe/<slug:token>/", consent.unsubscribe, name="mail_unsubscribe"),
    path("mail/resubscribe/<slug:token>/", consent.resubscribe, name="mail_resubscribe"),
]
