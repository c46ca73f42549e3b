from allauth.account.decorators import secure_admin_login
from django.shortcuts import redirect
from django.urls import include, path

from lobsite.accounts.views import account, inviting, joining, privacy, site, team, tokens

urlpatterns = [
    path("accounts/", account.account, name="account"),
    path("accounts/delete/", account.delete, name="account_delete"),
    path("accounts/tokens/", tokens.tokens, name="tokens"),
    path("accounts/tokens/<int:pk>/revoke/", tokens.revoke, name="token_revoke"),
    path("accounts/invitations/", inviting.invitations, name="invitations"),
    path("accounts/invitations/<int:pk>/withdraw/", inviting.withdraw_from_installation, name="invitation_withdraw"),
    path("accounts/join/<slug:key>/", joining.invitation, name="invitation"),
    path("accounts/setup/<slug:key>/", joining.setup, name="setup"),
    path("accounts/", include("allauth.urls")),
    # Shadows the admin's own sign-in page, which knows neither throttling nor the second factor.
    path("admin/login/", secure_admin_login(lambda request: redirect("admin:index")), name="admin_sign_in"),
    path("sites/<slug:slug>/team/", team.team, name="site_team"),
    path("sites/<slug:slug>/team/leave/", team.leave, name="site_leave"),
    path("sites/<slug:slug>/team/transfer/", team.transfer, name="site_transfer"),
    path("sites/<slug:slug>/team/members/<int:pk>/role/", team.role, name="member_role"),
    path("sites/<slug:slug>/team/members/<int:pk>/remove/", team.remove, name="member_remove"),
    path("sites/<slug:slug>/team/invitations/<int:pk>/withdraw/", team.withdraw, name="site_invitation_withdraw"),
    path("sites/<slug:slug>/privacy/", privacy.privacy, name="site_privacy"),
    path("sites/<slug:slug>/privacy/erase/", privacy.erase, name="site_privacy_erase"),
    path("sites/<slug:slug>/privacy/download/", privacy.download, name="site_privacy_download"),
    path("sites/<slug:slug>/log/", site.log, name="site_log"),
    path("sites/<slug:slug>/plan/", site.plan, name="site_plan"),
    path("sites/<slug:slug>/delete/", site.delete, name="site_delete"),
]
