// What an HDR image goes through on its way into integers that are not HDR.
#pragma use(result = tonemap(src))
