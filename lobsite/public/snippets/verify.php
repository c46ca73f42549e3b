<?php

// $body: file_get_contents('php://input')
// $header: $_SERVER['HTTP_X_LOBSITE_SIGNATURE'] ?? null
function verify(string $body, ?string $header, string $secret): bool
{
    $pattern = '/\At=([0-9]{1,12}),v1=([0-9a-f]{64})\z/';
    if (!preg_match($pattern, $header ?? '', $parts) || $secret === '') {
        return false;
    }
    [, $t, $v1] = $parts;
    if (abs(time() - (int) $t) > 300) {
        return false;
    }
    return hash_equals(hash_hmac('sha256', "$t.$body", $secret), $v1);
}
