#version 330
// Lengths are in mm, in the head frame.
uniform mat4 to_clip;
in vec3 in_position, in_normal, in_rest;
in vec4 in_part;  // lips, inside of the mouth, inside of an eye socket, lash (0 at its root)
in float in_margin;  // distance from the lids' edge
out vec3 position, normal, rest;
out vec4 part;
out float margin;

void main() {
    position = in_position;
    normal = in_normal;
    rest = in_rest;
    part = in_part;
    margin = in_margin;
    gl_Position = to_clip * vec4(in_position, 1.0);
}
