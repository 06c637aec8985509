responding <- curves[field(curves, "responds")]
apart <- fit_apart(responding)
together <- fit_together(lapply(responding, function(k) modifyList(k, list(free = union(k$free, potency)))), TRUE)
df <- c(df_num = length(apart) - 1, df_den = sum(field(apart, "df")))
f <- (sum(field(together, "squares")) / sum(field(apart, "squares")) - 1) * df[[2]] / df[[1]]
c(df, statistic = f, p_value = pf(f, df[[1]], df[[2]], lower.tail = FALSE))
