from django.urls import path

from lobsite.intake import downloads

urlpatterns = [
    path("uploads/<slug:upload>/", downloads.for_member, name="upload"),
    path("uploads/<slug:upload>/<str:signature>/", downloads.by_signed_link, name="upload_signed"),
]
