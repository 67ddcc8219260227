// Methods and arguments that a type of texture lacks.
@uniform static sky: TextureCube
@uniform static volume: Texture3D
@uniform static ids: UTexture2D
@uniform static samples: Texture2DMS
@uniform static picture: Image2D

fn methods(v: Vec3) {
    sky.fetch(ivec2(0)) //~ error[unknown-member] `fetch`
    sky.sample(v, offset: ivec2(1)) //~ error[arguments] `offset`
    volume.gather(v) //~ error[unknown-member] `gather`
    ids.sample_compare(v.xy, 0.5) //~ error[unknown-member] `sample_compare`
    ids.store(ivec2(0), uvec4(0)) //~ error[unknown-member] `store`
    samples.fetch(ivec2(0)) //~ error[arguments] 2 arguments
    picture.sample(v.xy) //~ error[unknown-member] `sample`
    picture.atomic_add(ivec2(0), 1) //~ error[unknown-member] `atomic_add`
}
