#include "metadata/property_names.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <string_view>

namespace polyglaze::cli {
namespace {

using NameList = std::initializer_list<std::string_view>;

/// The name's letters and digits in lower case, so that "Serial Number" matches "serialNumber".
std::string folded(std::string_view name) {
    std::string letters;
    for (const unsigned char c : name) {
        if (std::isalnum(c) != 0) {
            letters += static_cast<char>(std::tolower(c));
        }
    }
    return letters;
}

std::string local_name(std::string_view name) {
    return folded(name.substr(name.rfind(':') + 1));
}

bool is_any_of(std::string_view name, NameList names) {
    return std::ranges::find(names, name) != names.end();
}

bool has_any_of(std::string_view name, NameList parts) {
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

bool is_location(std::string_view name) {
    // DJI's drones write "GpsLongtitude".
    return name.starts_with("gps") ||
           has_any_of(name, {"latitude", "longitude", "longtitude", "altitude", "geolocation"}) ||
           is_any_of(name, {"location",
                            "locationcreated",
                            "locationshown",
                            "locationname",
                            "sublocation",
                            "shotlocation",
                            "dctermslocation",
                            "city",
                            "state",
                            "provincestate",
                            "country",
                            "countrycode",
                            "countryname",
                            "worldregion",
                            "earthpose",
                            "lat",
                            "lon",
                            "long",
                            "lng",
                            "lrftargetlat",
                            "lrftargetlon",
                            "lrftargetalt",
                            "lrftargetabsalt"});
}

bool is_serial_number(std::string_view name) {
    return has_any_of(name, {"serialn", "makernote", "camerauuid"}) || name.ends_with("serial");
}

}  // namespace

bool names_private(std::string_view name) {
    const std::string local = local_name(name);
    return is_location(local) || is_serial_number(local);
}

bool names_preview(std::string_view name) {
    return name.starts_with("exif:thumbnail:") ||
           is_any_of(local_name(name),
                     {"thumbnail", "thumbnails", "thumbnailimage", "previewimage"});
}

bool names_exif_geometry(std::string_view keyword) {
    return keyword.starts_with("exif:") &&
           is_any_of(local_name(keyword),
                     {"orientation", "imagewidth", "imagelength", "pixelxdimension",
                      "pixelydimension", "exifimagewidth", "exifimagelength"});
}

}  // namespace polyglaze::cli
