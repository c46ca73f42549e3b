from allauth.account.decorators import secure_admin_login
from django.shortcuts import redirect
from django.urls import include, path

from lobsite.accounts.views import joining

urlpatterns = [
    path("accounts/setup/<slug:key>/", joining.setup, name="setup"),
    path("accounts/", include("allauth.urls")),
    # Shadows the admin's own sign-in page, which knows neither throttling nor the second factor.
    path("admin/login/", secure_admin_login(lambda request: redirect("admin:index"))),
]
