SELECT convert_from("row", 'UTF8') AS id, convert_from(value, 'UTF8') AS status
FROM walship."retail:orders"
WHERE family = 'f' AND qualifier = 'status' AND newer = 0
ORDER BY id;
