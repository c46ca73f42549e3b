from django.urls import path

from lobsite.dashboard.spam import views

urlpatterns = [
    path("sites/<slug:slug>/spam/", views.site_spam, name="site_spam"),
    path("sites/<slug:slug>/spam/labels/", views.give_labels, name="site_spam_labels"),
    path("sites/<slug:slug>/spam/digest/", views.set_digest, name="site_spam_digest"),
    path("sites/<slug:slug>/spam/forget/", views.forget, name="site_spam_forget"),
]
