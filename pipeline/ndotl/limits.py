"""The most that ndotl accepts. Input past a limit is refused."""

IMAGE_SIDE = 16384  # the rasterizer's 32-bit steps are proved up to this
TRIANGLES = 100_000_000  # in a scene, every instance counted
TEXTURE_SIDE = 16384
CUBE_MAP_SIDE = 4096
LOOP_ITERATIONS = 65536  # the largest `max_iterations` of a `while_loop`
DOCUMENT_BYTES = 16 * 2**20  # of one pipeline file
DOCUMENT_VALUES = 1_000_000  # in one pipeline file, with every alias expanded
DOCUMENT_NESTING = 32
EXTENDS_DEPTH = 32
SHADER_BYTES = 2**20  # of one shader or include file
SHADER_TOKENS = 1_000_000  # in one shader program, with every include and macro expansion counted
SHADER_NESTING = 64  # of blocks, expressions, macro expansions or includes
SHADER_OPERATORS = 256  # in one chain, such as `a + b + c` or `else if`
PASSES = 64
SHADOW_TEXELS = 2**28  # in all of a frame's shadow maps
SHADOW_VIEWS = 16  # of one light
MODEL_PARTS = 250_000  # nodes, and meshes placed, in one model file, every instance counted
CONCAVE_CORNERS = 16384  # of one concave polygon
MATERIAL_RUNS = 4096  # a model that changes material more often has its triangles gathered by material
JOB_LINE = 64 * 2**20  # characters in one line of a job list
FRAMES = 1_000_000  # in a turntable or a sweep
LAYERS = 4096  # surfaces blended in one pixel
TILE_ENTRIES = 500_000_000  # room in the tiles' lists of triangles, their slack included
SHEET_CELLS = 1024  # pictures on one contact sheet
PREVIEW_SIDE = 4096  # of a picture that is fitted to the preview's window
EXPORTED_TABLE_ROWS = 256  # of a constant table that an exported shader spells out
