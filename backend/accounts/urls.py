from django.urls import path

from backend.accounts import api, views

urlpatterns = [
    path("login/", views.LoginView.as_view(), name="login"),
    path("logout/", views.LogoutView.as_view(), name="logout"),
    path("first-admin/<str:token>/", views.show_first_admin_form, name="first-admin"),
    path("account/", views.show_account, name="account"),
    path("users/", views.show_users, name="users"),
    path("api/first-admin/", api.create_first_admin, name="api-first-admin"),
    path("api/me/", api.CurrentUserDetail.as_view(), name="api-me"),
    path("api/me/password/", api.change_own_password, name="api-password"),
    path("api/me/tokens/", api.TokenList.as_view(), name="api-tokens"),
    path("api/me/tokens/<int:token_id>/", api.TokenDetail.as_view(), name="api-token"),
    path("api/users/", api.UserList.as_view(), name="api-users"),
    path("api/users/<int:user_id>/", api.UserDetail.as_view(), name="api-user"),
]
