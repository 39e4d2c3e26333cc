-- Leases the head of a route's queue to a router. With `renewing`, extends the lease on that delivery instead.
-- args: routeKey, token, renewing? (a delivery id). Gives the delivery with its text attached, or nothing.
local delivery = Deliveries.head(args.routeKey)
if not delivery then return nil end
local isMine = delivery.token == args.token
if not isMine and (args.renewing or (delivery.notBefore or 0) > now) then return nil end

delivery.token, delivery.notBefore = args.token, now + limits.leaseMs
Outbox.postpone('deliver', args.routeKey, delivery.notBefore)
if not args.renewing then attach({ call('GET', Keys.deliveryText(delivery.id)) }) end
return Deliveries.save(delivery)
