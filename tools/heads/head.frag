#version 330
// Lengths are in mm, in the head frame. Eyeballs and spectacles are ray-cast; the rest is the mesh.
uniform sampler2D noise;
uniform sampler2DShadow shadows;
uniform mat4 to_shadow;
uniform vec3 camera, key, fill;
uniform vec4 power;     // key, fill, room, depth of the key's shadows
uniform vec4 glare;     // on spectacles: pattern offset (2), threshold, strength
uniform vec3 skin, hair, iris, sclera;
uniform vec4 grain;     // pattern offset (2), blotches, pores
uniform vec4 eyeball;   // radius, iris radius, how deep the iris lies under the cornea (0: on it), dark limbal ring
uniform vec4 brow;      // height, half thickness, arch, density
uniform vec4 lids;      // liner's darkness and width, crease's darkness and height
uniform vec2 lashes;    // density above, below
uniform vec3 socket;    // darkness around the eye, darkness under the lid, that shadow's width
uniform vec3 hairline;  // height, raggedness, beard
uniform vec3 gloss;     // skin's strength and exponent, glint
uniform vec4 lens;      // half width, half height, centre's height, distance ahead
uniform vec4 rim;       // half thickness (0: no spectacles), corner radius, brightness, lens's transmission
uniform vec3 centres[2], axes[2];
uniform vec4 upper_lids[2];  // the edge's height as a cubic in the distance from the eyeball's centre
uniform float pupil;
in vec3 position, normal, rest;
in vec4 part;
in float margin;
out vec3 colour;

float pattern(vec2 at) { return texture(noise, at / 256.0 + grain.xy).r - 0.5; }

float lens_edge(vec3 from, vec3 along, out vec2 at) {
    at = from.yz + along.yz * (lens.w - from.x) / max(along.x, 0.05) - vec2(0.0, lens.z);
    vec2 q = abs(vec2(abs(at.x) - lens.x - 8.5, at.y)) - lens.xy + min(rim.y, lens.y);
    float edge = length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - min(rim.y, lens.y);
    bool bridge = abs(at.y - 0.4 * lens.y) < rim.x + 0.5 && edge > 0.0 && abs(at.x) < 2.0 * lens.x + 16.0;
    return bridge ? 0.0 : edge;
}

float key_light(vec3 at) {
    vec3 spot = (to_shadow * vec4(at + 2.0 * key, 1.0)).xyz;
    float lit = 0.0;
    for (int i = 0; i < 5; i++)
        lit += 0.2 * texture(shadows, spot + vec3(0.0012 * vec2(cos(1.257 * i), sin(1.257 * i)), 0.0));
    vec2 unused;
    if (rim.x > 0.0) lit *= mix(0.4, 1.0, smoothstep(0.0, 2.0 * rim.x + 1.0, abs(lens_edge(at, key, unused))));
    return mix(1.0, lit, power.w);
}

float diffuse(vec3 n, float lit) {
    return power.x * lit * max(dot(n, key) + 0.15, 0.0) + power.y * max(dot(n, fill), 0.0) + power.z * (0.8 + 0.25 * n.z);
}

float shine(vec3 n, vec3 view, float lit, float exponent) {
    return power.x * lit * pow(max(dot(n, normalize(key - view)), 0.0), exponent)
        + power.y * pow(max(dot(n, normalize(fill - view)), 0.0), exponent);
}

// Where the ray meets a ball, or else comes closest to it.
vec3 meet(vec3 from, vec3 along, vec3 centre, float radius, out bool hit) {
    float nearest = dot(centre - from, along);
    vec3 miss = from + nearest * along - centre;
    float inside = radius * radius - dot(miss, miss);
    hit = inside > 0.0;
    return from + (nearest - sqrt(max(inside, 0.0))) * along;
}

vec3 shade_eye(vec3 view, int side) {
    vec3 centre = centres[side] - vec3(eyeball.x - 12.0, 0.0, 0.0), axis = axes[side], from = position - 60.0 * view;
    float limbus = sqrt(eyeball.x * eyeball.x - eyeball.y * eyeball.y);
    bool hit, on_cornea;
    vec3 at = meet(from, view, centre, eyeball.x, hit);
    vec3 n = normalize(meet(from, view, centre - vec3(3.0, 0.0, 0.0), eyeball.x + 4.0, on_cornea) - centre);
    vec3 cornea_centre = centre + axis * (limbus - sqrt(7.8 * 7.8 - eyeball.y * eyeball.y));
    vec3 entry = meet(from, view, cornea_centre, 7.8, on_cornea), glint_normal = n;
    on_cornea = on_cornea && dot(entry - centre, axis) > limbus;
    float from_axis = length(cross(at - centre, axis));
    float white = hit && dot(at - centre, axis) > 0.0 ? smoothstep(-0.45, 0.45, from_axis - eyeball.y) : 1.0;
    vec3 seen = at;
    if (on_cornea && eyeball.z > 0.0) {
        glint_normal = normalize(entry - cornea_centre);
        vec3 bent = refract(view, glint_normal, 1.0 / 1.376);
        seen = entry + bent * eyeball.z * (limbus - dot(entry - centre, axis)) / dot(bent, axis);
        white = smoothstep(-0.45, 0.45, length(cross(entry - centre, axis)) - eyeball.y);
    }
    vec3 offset = seen - centre - dot(seen - centre, axis) * axis;
    float radial = length(offset) / eyeball.y;
    vec3 albedo = iris * (1.0 + 0.9 * pattern(7.0 * normalize(offset.yz + 1e-4) + radial));
    albedo *= 1.0 - eyeball.w * smoothstep(0.7, 1.0, radial);
    albedo = mix(vec3(0.004), albedo, smoothstep(-0.05, 0.05, radial - pupil));
    float inward = (centre.y - at.y) * sign(centre.y);
    vec3 around = mix(sclera * (1.0 + grain.z * 0.5 * pattern(at.yz * 0.4)), skin * vec3(1.0, 0.7, 0.7),
        smoothstep(9.0, 12.0, inward + 3.0 * (grain.x - 0.5)) * min(3.0 * grain.z, 1.0));
    float y = at.y - centre.y, lid = dot(upper_lids[side], vec4(y * y * y, y * y, y, 1.0));
    float open = smoothstep(-0.5, socket.z, lid - at.z) * (1.0 - 0.7 * smoothstep(6.0, 15.0, abs(y)));
    float lit = key_light(at + 2.0 * n), shade = 1.0 - socket.y * (1.0 - open);
    return mix(albedo, around, white) * diffuse(n, lit) * shade * (1.0 - 0.9 * max(socket.x, 0.0))
        + gloss.z * shade * (shine(glint_normal, view, lit, 350.0) + 0.004 * shine(glint_normal, view, 1.0, 12.0));
}

vec3 shade_skin(vec3 view) {
    vec3 n = normalize(normal);
    vec2 face = vec2(abs(rest.y), rest.z);
    float strands = pattern(vec2(rest.y * 0.5, rest.z * 1.6 - face.x * 0.6));
    vec3 albedo = skin * exp(grain.z * (pattern(rest.yz * 0.08) + 0.6 * pattern(rest.yz * 0.22 + 40.0))
        + grain.w * pattern(rest.yz * vec2(0.4, 1.0)));
    albedo *= 1.0 - socket.x * exp(-pow(length((face - vec2(28.0, 1.0)) / vec2(21.0, 14.0 + 6.0 * grain.y)), 3.0));
    float above = smoothstep(-2.0, 1.0, rest.z);
    albedo *= 1.0 - lids.z * mix(0.4, 1.0, above) * exp(-pow((margin - lids.w - 1.5 * (1.0 - above)) / 0.8, 2.0));
    albedo = mix(albedo, hair * 0.5, lids.x * mix(0.5 * grain.x, 1.0, above) * exp(-pow(margin / lids.y, 2.0)));
    albedo *= mix(vec3(1.0), vec3(0.9, 0.5, 0.55), part.x) * mix(vec3(1.0), vec3(0.25, 0.08, 0.08), part.y);
    float along = (face.x - 35.0) / 24.0;
    float off_brow = abs(rest.z - brow.x + brow.z * along * along) / (brow.y * (1.0 - 0.3 * along));
    float covered = brow.w * smoothstep(1.3, 0.6, off_brow + grain.z * strands) * smoothstep(1.1, 0.8, abs(along));
    float scalp = rest.z - hairline.x + hairline.y * pattern(vec2(rest.y * 0.3, 9.0)) + max(-rest.x - 15.0, 0.0) * 1.3;
    covered = max(covered, smoothstep(-2.0, 2.0, scalp));
    float jaw = smoothstep(0.0, 12.0, -rest.z - 52.0 + max(face.x - 35.0, 0.0)) * smoothstep(-135.0, -120.0, rest.z);
    covered = max(covered, hairline.z * jaw * (1.0 - part.x));
    float lit = key_light(position + n);
    return mix(albedo, hair * (1.0 + strands), covered) * diffuse(n, lit)
        + (1.0 - covered) * gloss.x * shine(n, view, lit, gloss.y) * smoothstep(0.0, 3.0, margin);
}

void main() {
    vec3 view = normalize(position - camera);
    if (part.w > 0.0) {
        float density = (rest.z > -1.5 ? lashes.x : lashes.y) * (1.4 - part.w / (2.0 + 6.0 * lashes.x));
        if (fract(rest.y * 1.9 + 2.0 * pattern(vec2(rest.y * 2.0, 3.0))) >= density) discard;
        colour = hair * 0.4 * (power.x + power.z);
    } else {
        colour = part.z > 0.5 ? shade_eye(view, position.y > 0.0 ? 1 : 0) : shade_skin(view);
    }
    if (rim.x > 0.0 && position.x < lens.w) {
        vec2 at;
        float edge = lens_edge(position, -view, at);
        vec2 mirrored = vec2(abs(at.x) - 32.0, at.y) * vec2(sign(at.x), 1.0) * (0.04 + 0.16 * glare.x) + 9.0 * view.yz;
        float reflected = smoothstep(glare.z, glare.z + 0.08, texture(noise, mirrored / 256.0 + glare.xy).r);
        if (edge < 0.0) colour = colour * rim.w + glare.w * skin.g * (power.x + power.z) * (reflected + 0.04);
        float thickness = rim.x * (at.y > 0.0 ? 1.0 : 0.3 + 0.7 * grain.y);
        vec3 frame = vec3(rim.z * (0.2 + skin.g) * (power.x + power.z) * (1.0 + pattern(at * 0.15)));
        frame += gloss.x * power.x * smoothstep(0.1, 0.3, pattern(vec2(at.x * 0.06, edge * 0.7) + 3.0 * view.yz));
        colour = mix(frame, colour, smoothstep(-0.3, 0.3, abs(edge) - thickness));
    }
    colour = sqrt(max(colour, 0.0) * 0.8);
}
