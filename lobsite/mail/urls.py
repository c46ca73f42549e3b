from django.urls import path

from lobsite.mail import consent

urlpatterns = [
    path("mail/confirm/<slug:token>/", consent.confirm, name="mail_confirm"),
    path("mail/unsubscribe/<slug:token>/", consent.unsubscribe, name="mail_unsubscribe"),
    path("mail/resubscribe/<slug:token>/", consent.resubscribe, name="mail_resubscribe"),
]
