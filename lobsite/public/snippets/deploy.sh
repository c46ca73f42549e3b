lobsite login https://lobsite.example
lobsite pull --site quiet-fox-4821
lobsite deploy
