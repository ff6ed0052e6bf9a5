from django.dispatch import Signal

suggestions_refreshed = Signal()  # photo; sent inside the transaction that stored its predictions
