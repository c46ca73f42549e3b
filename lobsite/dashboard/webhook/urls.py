from django.urls import path

from lobsite.dashboard.webhook import history, secret, sending

_WEBHOOK = "sites/<slug>/forms/<name>/webhook"

urlpatterns = [
    path(f"{_WEBHOOK}/", history.webhook, name="webhook"),
    path(f"{_WEBHOOK}/reveal/", secret.reveal, name="webhook_reveal"),
    path(f"{_WEBHOOK}/rotate/", secret.start_rotation, name="webhook_rotate"),
    path(f"{_WEBHOOK}/rotate/switch/", secret.finish_rotation, name="webhook_switch"),
    path(f"{_WEBHOOK}/rotate/cancel/", secret.cancel_rotation, name="webhook_cancel_rotation"),
    path(f"{_WEBHOOK}/replace/", secret.replace, name="webhook_replace"),
    path(f"{_WEBHOOK}/test/", sending.send_test, name="webhook_test"),
    path(f"{_WEBHOOK}/resend/", sending.resend_failed, name="webhook_resend_failed"),
    path("deliveries/<public_id>/", history.delivery, name="delivery"),
    path("deliveries/<public_id>/resend/", sending.resend, name="delivery_resend"),
]
