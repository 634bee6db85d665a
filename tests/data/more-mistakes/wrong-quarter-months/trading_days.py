def month_ends(sessions, months):
    last = {(day.year, day.month): day for day in sessions}
    return [day for day in last.values() if day.month in months]
