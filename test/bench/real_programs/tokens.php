<?php
// For each line of input, issues or verifies a file's tokens as PHP's JWT libraries do, with openssl_sign and
// openssl_verify under a key that is loaded once: ACTION ALGORITHM KEY TOKENS.

function encode(string $bytes): string
{
    return rtrim(strtr(base64_encode($bytes), '+/', '-_'), '=');
}

function decode(string $text): string
{
    return base64_decode(strtr($text, '-_', '+/'));
}

// ES256 has r and s in 32 bytes each, and OpenSSL has them in DER.
function raw_from_der(string $der): string
{
    $r = substr($der, 4, ord($der[3]));
    $s = substr($der, 6 + strlen($r));
    return str_pad(ltrim($r, "\0"), 32, "\0", STR_PAD_LEFT) . str_pad(ltrim($s, "\0"), 32, "\0", STR_PAD_LEFT);
}

function der_from_raw(string $raw): string
{
    $body = '';
    foreach (str_split($raw, 32) as $half) {
        $number = ltrim($half, "\0");
        $number = (ord($number[0]) >= 0x80 ? "\0" : '') . $number;
        $body .= "\x02" . chr(strlen($number)) . $number;
    }
    return "\x30" . chr(strlen($body)) . $body;
}

function issue(array $claims, OpenSSLAsymmetricKey $key, string $algorithm): string
{
    $signed = encode(json_encode(['alg' => $algorithm, 'typ' => 'JWT'])) . '.' . encode(json_encode($claims));
    openssl_sign($signed, $signature, $key, 'sha256') or throw new Exception('cannot sign');
    return $signed . '.' . encode($algorithm === 'ES256' ? raw_from_der($signature) : $signature);
}

function verify(string $token, OpenSSLAsymmetricKey $key, string $algorithm): array
{
    [$header, $payload, $encoded] = explode('.', $token);
    $signature = $algorithm === 'ES256' ? der_from_raw(decode($encoded)) : decode($encoded);
    $claims = json_decode(decode($payload), true);
    $is_valid = json_decode(decode($header))->alg === $algorithm
        && openssl_verify("$header.$payload", $signature, $key, 'sha256') === 1 && time() < $claims['exp'];
    return $is_valid ? $claims : throw new Exception('a valid token was refused');
}

[, $action, $algorithm, $key_file, $tokens_file] = $argv;
$pem = file_get_contents($key_file);
$key = $action === 'issue' ? openssl_pkey_get_private($pem) : openssl_pkey_get_public($pem);
$tokens = file($tokens_file, FILE_IGNORE_NEW_LINES);
$claims = array_map(fn ($token) => json_decode(decode(explode('.', $token)[1]), true), $tokens);
while (fgets(STDIN) !== false) {
    foreach ($tokens as $index => $token) {
        $action === 'issue' ? issue($claims[$index], $key, $algorithm) : verify($token, $key, $algorithm);
    }
    echo "done\n";
}
