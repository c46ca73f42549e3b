import { createHmac, timingSafeEqual } from "node:crypto";

// body: the raw bytes, as from express.raw({ type: "application/json" })
// header: req.headers["x-lobsite-signature"]
export function verify(body, header, secret) {
  const parts = /^t=([0-9]{1,12}),v1=([0-9a-f]{64})$/.exec(header ?? "");
  if (!parts || !secret) return false;
  const [, t, v1] = parts;
  if (Math.abs(Date.now() / 1000 - Number(t)) > 300) return false;
  const hmac = createHmac("sha256", secret).update(`${t}.`).update(body ?? "");
  return timingSafeEqual(hmac.digest(), Buffer.from(v1, "hex"));
}
