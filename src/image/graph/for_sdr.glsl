// Tone-maps an HDR image whose destination holds integers and is not HDR.
#pragma use(result = tonemap(src))
